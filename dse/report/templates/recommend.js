// The rule of dse/analysis/recommendation.py and front.py. A design has `costs`, all to be kept
// low, a `price` that may be NaN, and its `order` in the study's table, which settles ties.
const ROUNDING = 1e-9;

function byCosts(a, b) {
  const place = a.costs.findIndex((cost, index) => cost !== b.costs[index]);
  return place < 0 ? a.order - b.order : a.costs[place] - b.costs[place];
}

function paretoFront(designs) {
  const front = [];
  for (const design of [...designs].sort(byCosts)) {
    if (front.every((other) => design.costs.some((cost, i) => cost < other.costs[i]))) front.push(design);
  }
  return front;
}

function knee(front) {
  const shares = front[0].costs.map((_, index) => {
    let values = front.map((design) => design.costs[index]);
    if (values.every((value) => value > 0) || values.every((value) => value < 0)) {
      values = values.map((value) => Math.sign(value) * Math.log(Math.abs(value)));
    }
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => (value - low) / Math.max(high - low, 1e-300));
  });
  const totals = (power) => front.map((_, row) => shares.reduce((sum, own) => sum + own[row] ** power, 0));
  const scores = Math.min(...totals(1)) < 1 - 1e-9 ? totals(1) : totals(2);
  return front[scores.indexOf(Math.min(...scores))];
}

function recommend(designs, tolerance) {
  const front = paretoFront(designs);
  if (!front.length) return { front };
  const anchor = knee(front);
  const within = (design, share) =>
    anchor.costs.every((cost, index) => design.costs[index] <= cost + (share + ROUNDING) * Math.abs(cost));
  const saving = (design) => (anchor.price - design.price) / Math.max(Math.abs(anchor.price), 1e-30);
  const near = designs.filter((design) => within(design, tolerance) && within(design, saving(design)));
  const least = Math.min(...near.map((design) => design.price).filter(Number.isFinite));
  const tied = near.filter((design) => design.price <= least + ROUNDING * Math.abs(least));
  const stays = Number.isNaN(anchor.price) || tied.includes(anchor);
  return { front, anchor, near, best: stays ? anchor : tied.sort(byCosts)[0] };
}

