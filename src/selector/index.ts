export { SelectorError, SilklineError } from './errors.js';
