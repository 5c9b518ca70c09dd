"use strict";

const findings = [...document.querySelectorAll(".finding")];
const filter = document.querySelector("input");

function show() {
  const wanted = filter.value.toLowerCase().split(/\s+/);
  for (const finding of findings) {
    const text = [...finding.querySelectorAll("mark")].map((mark) => mark.textContent).join(" ");
    finding.hidden = !wanted.every((word) => text.toLowerCase().includes(word));
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  document.querySelector("output").textContent = `${shown} of ${findings.length} shown`;
}

filter.addEventListener("input", show);
document.querySelector(".controls").hidden = findings.length === 0;
show();
