// The drawing surface: zoom and pan, pointers, and what is drawn. It computes no result; those come from the server.

const ACCENT = "#f59e0b";
const GRIP = 22; // how near, in screen pixels, a pointer must be to take a handle

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Stage {
  /** Points given to `editor` are shares of the picture's width and height. */
  constructor(canvas, editor) {
    Object.assign(this, { canvas, editor, zoom: 1, pan: [0, 0], divider: 0.5, cursor: null, drag: null });
    this.pointers = new Map();
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.addEventListener("pointerdown", (event) => this.down(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.up(event));
    canvas.addEventListener("pointercancel", (event) => this.up(event));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  /** Where the picture lies on the canvas: left, top, width and height in CSS pixels. */
  get frame() {
    const [width, height] = this.editor.subject?.size ?? [1, 1];
    const { clientWidth, clientHeight } = this.canvas;
    const scale = Math.min(clientWidth / width, clientHeight / height) * this.zoom;
    const [w, h] = [width * scale, height * scale];
    return [(clientWidth - w) / 2 + this.pan[0], (clientHeight - h) / 2 + this.pan[1], w, h];
  }

  toShare([x, y]) {
    const [left, top, width, height] = this.frame;
    return [(x - left) / width, (y - top) / height].map((share) => +clamp(share, -3, 4).toFixed(5));
  }

  toScreen([x, y]) {
    const [left, top, width, height] = this.frame;
    return [left + x * width, top + y * height];
  }

  at(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  get middle() {
    return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
  }

  fit() {
    Object.assign(this, { zoom: 1, pan: [0, 0] });
    this.draw();
  }

  zoomBy(factor, around = this.middle) {
    const ratio = clamp(this.zoom * factor, 0.5, 24) / this.zoom;
    this.zoom *= ratio;
    this.pan = this.pan.map((pan, n) => (pan - around[n] + this.middle[n]) * ratio + around[n] - this.middle[n]);
    this.draw();
  }

  panBy(step) {
    this.pan = this.pan.map((pan, n) => pan + step[n]);
    this.draw();
  }

  wheel(event) {
    if (!this.editor.subject) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) * (event.ctrlKey ? 0.01 : 0.002)), this.at(event));
  }

  hover(point) {
    this.cursor = point;
    this.draw();
  }

  down(event) {
    if (!this.editor.subject) return;
    event.preventDefault(); // a middle click would otherwise scroll the page
    this.canvas.focus({ preventScroll: true });
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.at(event));
    if (this.pointers.size > 1) this.drag = null; // a second finger makes it a pinch
    else this.begin(this.at(event), event.button === 1 || this.editor.spaceHeld, event.shiftKey || event.button === 2);
  }

  begin(point, pans, erases) {
    const { tool, brush, placement } = this.editor;
    const share = this.toShare(point);
    if (pans || tool === "pan") this.drag = { kind: "pan" };
    else if (tool === "compare") this.drag = { kind: "divider" };
    else if (tool === "select") this.drag = { kind: "click", share, erase: erases };
    else if (tool === "move") this.drag = { kind: this.grip(point), from: point, start: { ...placement } };
    else this.drag = { kind: "stroke", stroke: { points: [share], ...brush, erase: (tool === "erase") !== erases } };
    this.advance(point, point);
  }

  move(event) {
    const [point, last] = [this.at(event), this.pointers.get(event.pointerId)];
    if (!last) return this.hover(point);
    const other = [...this.pointers].find(([id]) => id !== event.pointerId)?.[1];
    this.pointers.set(event.pointerId, point);
    if (!other) return this.advance(point, last);
    this.panBy(point.map((value, n) => (value - last[n]) / 2));
    this.zoomBy(distance(point, other) / (distance(last, other) || 1), point.map((value, n) => (value + other[n]) / 2));
  }

  advance(point, last) {
    const { drag } = this;
    const share = this.toShare(point);
    if (drag?.kind === "pan") this.panBy(point.map((value, n) => value - last[n]));
    else if (drag?.kind === "divider") this.divider = clamp(share[0], 0, 1);
    else if (drag?.kind === "stroke" && point !== last) drag.stroke.points.push(share);
    else if (drag?.start) this.editor.placement = this.dragged(point);
    this.hover(point);
  }

  up(event) {
    this.pointers.delete(event.pointerId);
    if (event.pointerType === "touch") this.cursor = null;
    this.end();
  }

  end() {
    const { drag, editor } = this;
    this.drag = null;
    if (drag?.kind === "stroke") editor.addMark(drag.stroke);
    else if (drag?.kind === "click") editor.select(drag.share, drag.erase);
    else editor.update();
  }

  /** The cut-out's corners on the screen, and then its rotation handle. */
  handles() {
    const { placement, images } = this.editor;
    const [x, y] = this.toScreen([placement.x, placement.y]);
    const halfWidth = (placement.width * this.frame[2]) / 2;
    const halfHeight = (halfWidth * images.cutout.height) / images.cutout.width;
    const [cos, sin] = [Math.cos, Math.sin].map((f) => f((-placement.rotate * Math.PI) / 180));
    const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([u, v]) => [u * halfWidth, v * halfHeight]);
    return [...corners, [0, -halfHeight - 28]].map(([u, v]) => [x + u * cos - v * sin, y + u * sin + v * cos]);
  }

  grip(point) {
    const near = this.editor.images.cutout ? this.handles().findIndex((handle) => distance(handle, point) < GRIP) : -1;
    return near < 0 ? "shift" : near < 4 ? "scale" : "turn";
  }

  dragged(point) {
    const { kind, from, start } = this.drag;
    const centre = this.toScreen([start.x, start.y]);
    const angle = (p) => (Math.atan2(centre[1] - p[1], p[0] - centre[0]) * 180) / Math.PI;
    if (kind === "turn") return { ...start, rotate: start.rotate + angle(point) - angle(from) };
    if (kind === "scale") return { ...start, width: clamp((start.width * distance(point, centre)) / distance(from, centre), 0.01, 6) };
    const [x, y] = this.toShare(centre.map((value, n) => value + point[n] - from[n]));
    return { ...start, x, y };
  }

  draw() {
    const { canvas, editor, drag } = this;
    const { images, tool } = editor;
    const density = window.devicePixelRatio;
    const [pixelsAcross, pixelsDown] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * density));
    if (canvas.width !== pixelsAcross || canvas.height !== pixelsDown) Object.assign(canvas, { width: pixelsAcross, height: pixelsDown });
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(density, density);
    const frame = this.frame;
    const moving = images.cutout && tool === "move" && (drag?.start || editor.resultIsStale);
    const picture = (!moving && images.result) || editor.subject?.bitmap;
    if (!picture) return;
    pen.drawImage(picture, ...frame);
    if (moving) this.drawCutout(pen, frame);
    if (tool === "compare" && images.result) this.drawComparison(pen, frame, images.before ?? editor.subject.bitmap);
    if (images.mask && (tool !== "compare" || editor.tinted)) this.drawMask(pen, frame, editor.tinted || drag?.stroke || !images.result);
    for (const stroke of [...editor.pendingStrokes, drag?.stroke]) if (stroke) this.drawStroke(pen, frame, stroke);
    if (tool === "move" && images.cutout) this.drawHandles(pen);
    if (this.cursor && editor.painting) {
      const radius = tool === "select" ? 3 : (editor.brush.size * Math.max(frame[2], frame[3])) / 2;
      this.outline(pen, () => pen.arc(...this.cursor, radius, 0, 2 * Math.PI));
    }
  }

  outline(pen, trace, fill) {
    pen.beginPath();
    trace();
    for (const [colour, width] of [["#0008", 3], ["#fff", 1.5]]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
    }
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
  }

  drawComparison(pen, [left, top, width, height], before) {
    const x = left + width * this.divider;
    pen.save();
    pen.beginPath();
    pen.rect(left, top, x - left, height);
    pen.clip();
    pen.clearRect(left, top, width, height);
    pen.drawImage(before, left, top, width, height);
    pen.restore();
    this.outline(pen, () => (pen.moveTo(x, top), pen.lineTo(x, top + height)));
    this.outline(pen, () => pen.arc(x, this.middle[1], 9, 0, 2 * Math.PI), ACCENT);
    pen.save();
    Object.assign(pen, { font: "600 13px system-ui", fillStyle: "#fff", shadowColor: "#000", shadowBlur: 4 });
    Object.assign(pen, { textAlign: "right" }).fillText("Before", x - 10, Math.max(top, 0) + 22);
    Object.assign(pen, { textAlign: "left" }).fillText("After", x + 10, Math.max(top, 0) + 22);
    pen.restore();
  }

  drawMask(pen, frame, tinted) {
    const { mask } = this.editor.images;
    if (this.overlay?.mask !== mask) this.overlay = { mask, fill: colourise(mask, 0), edge: colourise(mask, Math.max(1, mask.width / 640)) };
    if (tinted) Object.assign(pen, { globalAlpha: 0.4 }).drawImage(this.overlay.fill, ...frame);
    Object.assign(pen, { globalAlpha: this.editor.tab === "inpaint" && !tinted ? 0.3 : 1 }).drawImage(this.overlay.edge, ...frame);
    pen.globalAlpha = 1;
  }

  drawStroke(pen, frame, { points, size, erase }) {
    pen.save();
    const lineWidth = size * Math.max(frame[2], frame[3]);
    Object.assign(pen, { lineWidth, lineCap: "round", lineJoin: "round", strokeStyle: erase ? "#fff" : ACCENT, globalAlpha: 0.45 });
    pen.beginPath();
    const [x, y] = this.toScreen(points[0]);
    pen.moveTo(x + 0.01, y);
    for (const point of points) pen.lineTo(...this.toScreen(point));
    pen.stroke();
    pen.restore();
  }

  drawCutout(pen, frame) {
    const { placement, images } = this.editor;
    const width = placement.width * frame[2];
    const height = (width * images.cutout.height) / images.cutout.width;
    pen.save();
    pen.beginPath();
    pen.rect(...frame);
    pen.clip();
    pen.translate(...this.toScreen([placement.x, placement.y]));
    pen.rotate((-placement.rotate * Math.PI) / 180);
    pen.scale(placement.flip ? -1 : 1, 1);
    pen.drawImage(images.cutout, -width / 2, -height / 2, width, height);
    pen.restore();
  }

  drawHandles(pen) {
    const handles = this.handles();
    this.outline(pen, () => (handles.slice(0, 4).forEach((corner) => pen.lineTo(...corner)), pen.closePath()));
    handles.forEach((handle, n) => this.outline(pen, () => pen.arc(...handle, 6, 0, 2 * Math.PI), n < 4 ? "#fff" : ACCENT));
  }
}

/** The mask in the accent colour: all of it, or with a `reach` only a line of that width round it. */
function colourise(mask, reach) {
  const pen = new OffscreenCanvas(mask.width, mask.height).getContext("2d");
  const r = Math.round(reach);
  for (const shift of r ? [[r, 0], [-r, 0], [0, r], [0, -r]] : [[0, 0]]) pen.drawImage(mask, ...shift);
  if (r) Object.assign(pen, { globalCompositeOperation: "destination-out" }).drawImage(mask, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: ACCENT }).fillRect(0, 0, mask.width, mask.height);
  return pen.canvas;
}
