// Lists whatever overlaps or is cut off within the page's pictures and charts.
() => {
  const faults = [];
  const measured = (parent, selector) =>
    [...parent.querySelectorAll(selector)].map((element) => ({
      text: element.textContent.trim(),
      box: element.getBoundingClientRect(),
    }));
  const holds = (outer, inner) =>
    inner.left >= outer.left - 0.5 && inner.right <= outer.right + 0.5 &&
    inner.top >= outer.top - 0.5 && inner.bottom <= outer.bottom + 0.5;
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

  for (const svg of document.querySelectorAll("svg")) {
    if (!svg.checkVisibility()) continue;
    for (const items of [measured(svg, "text"), measured(svg, ".node, .tag")]) {
      items.forEach(({ text, box }, at) => {
        if (!holds(svg.getBoundingClientRect(), box)) faults.push(`cut off: ${text}`);
        for (const other of items.slice(0, at)) {
          if (meet(box, other.box)) faults.push(`overlap: ${text} and ${other.text}`);
        }
      });
    }
    for (const group of svg.querySelectorAll(".node, .tag")) {
      const frame = group.querySelector("rect").getBoundingClientRect();
      for (const { text, box } of measured(group, "text")) {
        if (!holds(frame, box)) faults.push(`spills out of its box: ${text}`);
      }
    }
  }
  return faults;
}
