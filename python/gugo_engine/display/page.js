"use strict";

// Joins the square just played to the squares that share a clue with it.
function drawLinks(svg, from, partners) {
  svg.replaceChildren();
  const frame = svg.getBoundingClientRect();
  const centre = (square) => {
    const box = square.querySelector(".stone").getBoundingClientRect();
    return [box.left + box.width / 2 - frame.left, box.top + box.height / 2 - frame.top];
  };
  for (const partner of partners) {
    const [[x1, y1], [x2, y2]] = [centre(from), centre(partner)];
    // A bow keeps the link clear of the labels and stones in between.
    const bow = 44 / Math.hypot(x2 - x1, y2 - y1) * (x2 >= x1 ? 1 : -1);
    const [x, y] = [(x1 + x2) / 2 - (y2 - y1) * bow, (y1 + y2) / 2 + (x2 - x1) * bow];
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("d", `M${x1} ${y1}Q${x} ${y} ${x2} ${y2}`);
    svg.append(path);
  }
}

function setUp(game) {
  const squares = [...game.querySelectorAll(".square")];
  const accounts = [...game.querySelectorAll(".account")];
  const slider = game.querySelector("input");
  const moveOf = (square) => Number(square.dataset.move);
  const overturned = [...game.querySelectorAll(".overturned")].map(moveOf).sort((a, b) => a - b);

  function show(wanted) {
    const step = Math.max(0, Math.min(squares.length, wanted));
    const listed = accounts[step].dataset.partners;
    const partners = listed ? listed.split(" ").map((position) => squares[position]) : [];
    const current = squares.find((square) => moveOf(square) === step);
    slider.value = step;
    game.querySelector("output").textContent = `Move ${step} of ${squares.length}`;
    accounts.forEach((account, move) => { account.hidden = move !== step; });
    for (const square of squares) {
      square.classList.toggle("empty", moveOf(square) > step);
      square.classList.toggle("current", square === current);
      square.classList.toggle("partner", partners.includes(square));
    }
    drawLinks(game.querySelector("svg"), current, partners);
    return current;
  }

  const targets = {
    start: () => 0,
    back: (step) => step - 1,
    next: (step) => step + 1,
    end: () => squares.length,
    overturned: (step) => overturned.find((move) => move > step) ?? overturned[0],
  };
  const go = (step) => show(step)?.scrollIntoView({ block: "nearest" });
  for (const button of game.querySelectorAll("[data-go]")) {
    button.addEventListener("click", () => go(targets[button.dataset.go](slider.valueAsNumber)));
  }
  for (const square of squares) square.addEventListener("click", () => show(moveOf(square)));
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  game.querySelector(".controls").hidden = false;
  show(squares.length);
  new ResizeObserver(() => show(slider.valueAsNumber)).observe(game.querySelector(".board"));
}

document.querySelectorAll(".game").forEach(setUp);
