name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    # Debian 12 has the two manuals that the tests crawl.
    container: node:${{ matrix.node }}-bookworm
    services:
      postgres:
        image: postgres:15
        env:
          POSTGRES_HOST_AUTH_METHOD: trust
        options: --health-cmd pg_isready --health-interval 2s --health-retries 30
      mariadb:
        image: mariadb:10.11
        env:
          MARIADB_ALLOW_EMPTY_ROOT_PASSWORD: '1'
        options: --health-cmd "healthcheck.sh --connect" --health-interval 2s --health-retries 30
    env:
      SILKLINE_TEST_POSTGRES: postgres://postgres@postgres:5432/postgres
      SILKLINE_TEST_MYSQL: mysql://root@mariadb:3306/
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
