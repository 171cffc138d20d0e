// Live rates, from the differences of totals between polls.

// Meter remembers the totals of one poll until the next.
export class Meter {
  #last = new Map();
  #current = new Map();
  #time = 0;
  #seconds = 0;

  // next starts a poll's readings.
  next() {
    const now = performance.now();
    [this.#last, this.#current] = [this.#current, new Map()];
    [this.#seconds, this.#time] = [(now - this.#time) / 1000, now];
  }

  // growth returns how much a total has grown. It is undefined at first, and after the total was reset.
  growth(key, total) {
    this.#current.set(key, total);
    const growth = total - this.#last.get(key);
    return growth >= 0 ? growth : undefined;
  }

  // rate returns the growth per second of totals[name], or until that is known the broker's own average.
  rate(totals, name, owner = '') {
    const growth = this.growth(`${name} ${owner}`, totals[name]);
    return growth === undefined ? totals[`${name}_details`]?.rate ?? 0 : growth / this.#seconds;
  }
}
