const WIDTH = 720;
const LABELS = 220;
const LONGEST_BAR = 440;
const ROW = 22;

/** A bar chart as SVG: a panel for each site, each scaled to its fastest crawler. */
export function chartOf(panels: Record<string, [crawler: string, rate: number][]>): string {
  const shapes: string[] = [];
  let y = 6;
  for (const [title, rates] of Object.entries(panels)) {
    shapes.push(`<text x="12" y="${(y += ROW)}" font-weight="bold">${title}, pages a second</text>`);
    const fastest = Math.max(...rates.map(([, rate]) => rate));
    for (const [crawler, rate] of rates.toSorted((a, b) => b[1] - a[1])) {
      const length = Math.round((rate / fastest) * LONGEST_BAR);
      const colour = crawler.startsWith('Silkline') ? '#0b6e99' : '#a9b4bc';
      shapes.push(
        `<text x="${LABELS - 8}" y="${(y += ROW)}" text-anchor="end">${crawler.replace(/[<&]/g, ' ')}</text>`,
        `<rect x="${LABELS}" y="${y - 12}" width="${length}" height="15" fill="${colour}"/>`,
        `<text x="${LABELS + length + 6}" y="${y}">${Math.round(rate).toLocaleString('en')}</text>`,
      );
    }
    y += ROW / 2;
  }
  const frame = `xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 6}" font-family="sans-serif" font-size="13"`;
  return `<svg ${frame}>\n<rect width="100%" height="100%" fill="#fff"/>\n${shapes.join('\n')}\n</svg>\n`;
}
