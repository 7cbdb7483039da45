// Panning and zooming, by pointer, wheel, pinch and keys.

import { useLayoutEffect, useRef, useState } from "../ui.js";

const MARGIN = 16;
const MAX_ZOOM = 2;
const MIN_LEGIBLE = 0.5; // the scale below which text is too small
const MIN_DISCERNIBLE = 0.1; // and bars are
const TILE = 600; // pixels: visibility is tracked by tile, so that a drag seldom re-renders
const DRAG_SLACK = 4; // pixels that a click may slip
const STEP = 80;
const STEPS = { ArrowLeft: [STEP, 0], ArrowRight: [-STEP, 0], ArrowUp: [0, STEP], ArrowDown: [0, -STEP] };
export const ZOOM_STEP = 1.4; // two steps double the scale
const ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

/** Spread `frame` on the element that clips, and give `plane` as the ref of the one that moves. */
export function useViewport({ width, height }) {
  const [frame, plane] = [useRef(), useRef()];
  const view = useRef({ x: 0, y: 0, scale: 1 }).current;
  const pointers = useRef(new Map()).current;
  const [visibleTiles, setVisibleTiles] = useState([]);
  const bounds = () => frame.current.getBoundingClientRect();

  function place(x, y, scale = view.scale) {
    const edges = [-x, -y, bounds().width - x, bounds().height - y];
    const tiles = scale < MIN_DISCERNIBLE ? [] : edges.map((edge) => Math.round(edge / scale / TILE));
    setVisibleTiles((before) => (`${before}` === `${tiles}` ? before : tiles));
    Object.assign(view, { x, y, scale, fitted: false });
    plane.current.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    plane.current.toggleAttribute("data-far", scale < MIN_LEGIBLE);
  }

  function isVisible({ left, top }) {
    const [west, north, east, south] = visibleTiles;
    const [x, y] = [left / TILE, top / TILE];
    return x > west - 1 && x < east + 1 && y > north - 1 && y < south + 1;
  }

  const pan = (dx, dy) => place(view.x + dx, view.y + dy);
  const fitScale = () =>
    Math.min((bounds().width - 2 * MARGIN) / width, (bounds().height - 2 * MARGIN) / height, 1.15);
  const lookAt = (x, y, scale) =>
    place(bounds().width / 2 - x * scale, bounds().height / 2 - y * scale, scale);
  const fit = () => {
    lookAt(width / 2, height / 2, fitScale());
    view.fitted = true;
  };
  const centre = (box) =>
    lookAt(box.left + box.width / 2, box.top + box.height / 2, Math.max(view.scale, 1));

  function zoom(factor, x = bounds().width / 2, y = bounds().height / 2) {
    const scale = Math.min(Math.max(view.scale * factor, fitScale() / 1.5), MAX_ZOOM);
    const change = scale / view.scale;
    place(x - (x - view.x) * change, y - (y - view.y) * change, scale);
  }

  const zoomAt = (factor, { clientX, clientY }) =>
    zoom(factor, clientX - bounds().left, clientY - bounds().top);
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

  function onPointerMove(event) {
    const last = pointers.get(event.pointerId);
    if (!last || !event.buttons) return;
    if (!frame.current.hasPointerCapture(event.pointerId) && distance(event, last) < DRAG_SLACK) return;
    frame.current.setPointerCapture(event.pointerId); // so that the drag does not end in a click
    const other = [...pointers.values()].find((each) => each !== last);
    if (other) zoomAt(distance(event, other) / (distance(last, other) || 1), other);
    else pan(event.clientX - last.clientX, event.clientY - last.clientY);
    pointers.set(event.pointerId, event);
  }

  function onPointerDown(event) {
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event);
  }

  function onWheel(event) {
    event.preventDefault();
    zoomAt(Math.exp(-event.deltaY / 500), event);
  }

  function onKeyDown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in STEPS) pan(...STEPS[event.key]);
    else if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
    else return;
    event.preventDefault();
  }

  function centreOn(node) {
    if (!node) return;
    const { offsetLeft: left, offsetTop: top, offsetWidth: width, offsetHeight: height } = node;
    centre({ left, top, width, height });
  }

  const onFocusIn = ({ target }) => target.matches(":focus-visible") && centreOn(target.closest(".node"));
  const onClick = ({ target }) => view.scale < MIN_LEGIBLE && centreOn(target.closest(".node"));

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => (view.fitted ? fit() : pan(0, 0))); // as on rotation
    fit();
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const release = (event) => pointers.delete(event.pointerId);
  const pointing = { onPointerDown, onPointerMove, onPointerUp: release, onPointerCancel: release };
  const handlers = { ...pointing, onWheel, onClick, onKeyDown, onFocusIn };
  return { fit, zoom, centre, isVisible, plane, frame: { ref: frame, ...handlers } };
}
