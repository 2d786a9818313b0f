// Unflat's viewer. Lengths are metres in the axes of the photo's camera: x right, y up, looking along -z.
// A frame is [x, y, half width, half height] at a depth of 1.
const { MathUtils, Quaternion, Vector2, Vector3 } = THREE;
const {
  layers, textures,
  frame, // the photo's
  pivot, // the depth that stands still
  reach, // how far the camera can go to one side
  drift, // how far the photo's edge then moves in the frame, for each metre
  margin, // how far the picture goes on past that edge
  clip, up,
  panorama, // { degrees, top, bottom }, or null
  shot, // { fps, poses }, each pose a position, a quaternion and a frame in one row; or null
} = JSON.parse(document.getElementById("scene").textContent);

const IDLE_SECONDS = 4; // after the last input, until the shot plays again
const OPENING_SECONDS = 1;
const LOOP_SECONDS = 9;
const TURN_RATE = 0.12; // radians a second
const FULL_TILT = 20; // degrees
const RISE = 0.6; // of the reach
const HEAD_ROOM = 0.15; // metres that a head can move in VR; a scene with less reach is enlarged

const [still, canvas, button] = document.querySelectorAll("img, canvas, button");
const isCutOut = !still.src.startsWith("data:image/jpeg"); // any other still stays behind, to show through gaps
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const lean = new Vector2(); // where the reader asks to be, in the unit disc
const gaze = new Vector2(); // in a panorama, radians to the left and up
let idleFrom = OPENING_SECONDS;
let isStale = true;

// The scene

async function unpacked(text, width) {
  const deflated = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const planes = await new Response(deflated.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const [source, bytes] = [new Uint8Array(planes), new Uint8Array(planes.byteLength)];
  const rows = bytes.length / (4 * width);
  for (let at = 0; at < bytes.length; at++) {
    const [row, plane] = [Math.floor(at / (4 * width)), at % (4 * width)];
    bytes[at] = source[plane * rows + row] ^ (row && bytes[at - 4 * width]);
  }
  return bytes.buffer;
}

async function textureOf(url) {
  const texture = await new THREE.TextureLoader().loadAsync(url);
  return Object.assign(texture, { colorSpace: THREE.SRGBColorSpace, anisotropy: 4 });
}

async function meshOf(layer, maps) {
  const vertices = new THREE.InterleavedBuffer(new Float32Array(await unpacked(layer.vertices, 5)), 5);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.InterleavedBufferAttribute(vertices, 3, 0))
    .setAttribute("uv", new THREE.InterleavedBufferAttribute(vertices, 2, 3))
    .setIndex(new THREE.BufferAttribute(new Uint32Array(await unpacked(layer.faces, 3)), 1));
  const blending = layer.isBlended && { transparent: true, alphaTest: 0.002, depthWrite: !layer.isRim };
  const sides = { side: THREE.DoubleSide, forceSinglePass: true };
  const material = new THREE.MeshBasicMaterial({ map: maps[layer.texture], ...sides, ...blending });
  material.onBeforeCompile = (shader) => { // mipmaps alone are softer than a render
    const sharper = "diffuseColor *= texture2D(map, vMapUv, -0.5);";
    shader.fragmentShader = shader.fragmentShader.replace("#include <map_fragment>", sharper);
  };
  return Object.assign(new THREE.Mesh(geometry, material), { renderOrder: layer.isBlended ? -layer.distance : 0 });
}

// The camera. A pose is { position, quaternion, frame }.

/** The largest part of a frame that has the window's shape. It keeps near the top, where heads are. */
function fitted([x, y, width, height]) {
  const kept = Math.min(height, (width * innerHeight) / innerWidth);
  const lost = Math.min(height - kept, Math.max(height / 4, height / 1.5 - kept));
  return [x, y + height - lost - kept, (kept * innerWidth) / innerHeight, kept];
}

/** Keeps a panorama's edges out of sight. */
function limit(turn) {
  const [, , across, upwards] = fitted(frame).map(Math.atan);
  const [side, top, bottom] = [panorama.degrees / 2, panorama.top, panorama.bottom].map(MathUtils.degToRad);
  if (panorama.degrees < 360) turn.x = MathUtils.clamp(turn.x, across - side, side - across);
  const inset = (degrees) => (Math.abs(degrees) === 90 && panorama.projection !== "fisheye" ? 0 : upwards); // none at a pole
  turn.y = MathUtils.clamp(turn.y, bottom + inset(panorama.bottom), top - inset(panorama.top));
  return turn;
}

/** The frame shifts so that the pivot stands still, and shrinks as far as it must to hide the picture's edge. */
function leaning({ x, y }, turn) {
  const position = new Vector3(x, RISE * y, 0).multiplyScalar(reach);
  const bare = (move) => Math.max(Math.abs(move) * drift - margin, 0);
  const size = Math.max(1 - Math.max(bare(position.x) / frame[2], bare(position.y) / frame[3]), 0.5);
  const shifted = [frame[0] - position.x / pivot, frame[1] - position.y / pivot, size * frame[2], size * frame[3]];
  const quaternion = new Quaternion().setFromEuler(new THREE.Euler(turn.y, turn.x, 0, "YXZ"));
  return { position: position.applyQuaternion(quaternion), quaternion, frame: shifted };
}

function mixed(from, to, share) {
  return {
    position: from.position.clone().lerp(to.position, share),
    quaternion: from.quaternion.clone().slerp(to.quaternion, share),
    frame: from.frame.map((value, index) => MathUtils.lerp(value, to.frame[index], share)),
  };
}

/** A shot that does not end where it began goes there and back. */
function playing(seconds) {
  if (!shot) {
    const angle = (2 * Math.PI * seconds) / LOOP_SECONDS;
    return leaning(new Vector2(Math.sin(angle), Math.sin(2 * angle) / 2).multiplyScalar(0.8), gaze);
  }
  const { poses, fps, isLoop } = shot;
  const at = isLoop ? (seconds * fps) % poses.length : MathUtils.pingpong(seconds * fps, poses.length - 1);
  const [from, to] = [Math.floor(at), Math.ceil(at) % poses.length].map((index) => ({
    position: new Vector3().fromArray(poses[index]),
    quaternion: new Quaternion().fromArray(poses[index], 3),
    frame: poses[index].slice(7),
  }));
  return mixed(from, to, at % 1);
}

function place(camera, pose) {
  const [x, y, width, height] = fitted(pose.frame).map((tangent) => tangent * clip[0]);
  camera.position.copy(pose.position);
  camera.quaternion.copy(pose.quaternion);
  camera.projectionMatrix.makePerspective(x - width, x + width, y + height, y - height, ...clip);
}

// The reader

function follow(x, y) {
  lean.set(x, y).clampLength(0, 1);
  idleFrom = performance.now() / 1000 + IDLE_SECONDS;
}

function listen() {
  canvas.style.touchAction = panorama || parent === window ? "none" : "pan-y"; // a page round it must still scroll
  canvas.style.cursor = panorama ? "grab" : "";
  let last, level;
  canvas.onpointerdown = (event) => {
    last = event;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    follow((2 * event.x) / innerWidth - 1, 1 - (2 * event.y) / innerHeight);
    const radiansPerPixel = (2 * fitted(frame)[3]) / innerHeight;
    const drag = last && event.buttons && new Vector2(event.x - last.x, event.y - last.y);
    if (panorama && drag) gaze.addScaledVector(drag, radiansPerPixel);
    last = event;
  };
  canvas.onclick = () => window.DeviceOrientationEvent?.requestPermission?.().catch(() => {}); // iOS asks first
  addEventListener("deviceorientation", ({ alpha, beta, gamma }) => {
    if (beta === null || reducedMotion.matches) return;
    const radians = [beta, gamma, alpha ?? 0].map(MathUtils.degToRad);
    const held = new Quaternion().setFromEuler(new THREE.Euler(...radians, "ZXY"));
    held.multiply(new Quaternion().setFromAxisAngle(new Vector3(0, 0, -1), MathUtils.degToRad(screen.orientation.angle)));
    const turn = new THREE.Euler().setFromQuaternion((level ??= held).clone().invert().multiply(held));
    const step = new Vector2(turn.y, turn.x);
    if (step.length() < 0.005) return; // a phone at rest still trembles
    level = held;
    if (panorama) gaze.add(step);
    step.multiplyScalar(panorama ? 0 : 1 / MathUtils.degToRad(FULL_TILT));
    follow(lean.x - step.x, lean.y + step.y);
  });
}

/** In a headset the head is the camera. Past the reach, the scene goes along with it. */
async function offerVR(renderer, rig) {
  if (!(await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false))) return;
  renderer.xr.enabled = true;
  renderer.xr.setReferenceSpaceType("local");
  const [x, y, width, height] = frame;
  const edges = [[1, 0, x - width], [-1, 0, -x - width], [0, 1, y - height], [0, -1, -y - height]];
  const planes = edges.map(([a, b, c]) => new THREE.Plane(new Vector3(a, b, c - margin).normalize()));
  for (const name of ["sessionstart", "sessionend"]) {
    renderer.xr.addEventListener(name, () => { // a headset sees far past the photo, where nothing is worth seeing
      renderer.clippingPlanes = name === "sessionstart" && !panorama ? planes : [];
      renderer.setClearAlpha(Number(name === "sessionstart"));
      isStale = true;
    });
  }
  button.onclick = async () => renderer.xr.setSession(await navigator.xr.requestSession("immersive-vr"));
  button.hidden = false;
  rig.quaternion.setFromUnitVectors(new Vector3(0, 1, 0), new Vector3(...up));
  rig.scale.setScalar(Math.min(reach / HEAD_ROOM, 1));
}

async function show() {
  // Half floats let soft outlines blend in linear light, as in Blender. Any tone mapping switches them on.
  const renderer = new THREE.WebGLRenderer({ canvas, alpha: true, antialias: true, outputBufferType: THREE.HalfFloatType });
  renderer.toneMapping = THREE.LinearToneMapping;
  const maps = await Promise.all(textures.map(textureOf));
  const [camera, eyes, rig] = [new THREE.PerspectiveCamera(), new THREE.PerspectiveCamera(), new THREE.Group()];
  const scene = new THREE.Scene().add(rig.add(eyes), ...(await Promise.all(layers.map((layer) => meshOf(layer, maps)))));
  const eased = new Vector2();
  let [before, played, share, way, shown] = [performance.now() / 1000, 0, 0, -1, ""];
  idleFrom += before;

  function drawInHeadset(xrFrame) {
    const viewer = xrFrame.getViewerPose(renderer.xr.getReferenceSpace());
    const head = new Vector3().copy(viewer?.transform.position ?? { x: 0, y: 0, z: 0 }).multiply(rig.scale);
    rig.position.copy(head.applyQuaternion(rig.quaternion)).clampLength(0, reach).sub(head);
    [eyes.near, eyes.far] = clip.map((metres) => metres / rig.scale.x);
    renderer.render(scene, eyes);
  }

  renderer.setAnimationLoop((_, xrFrame) => {
    if (xrFrame) return drawInHeadset(xrFrame);
    const now = performance.now() / 1000;
    const [step, isIdle] = [now - before, now > idleFrom && !reducedMotion.matches];
    before = now;
    played += isIdle ? step : 0;
    share = MathUtils.clamp(share + (isIdle ? step / 1.5 : -step / 0.4), 0, 1);
    eased.lerp(lean, eased.distanceTo(lean) < 0.002 ? 1 : 1 - Math.exp(-8 * step));
    if (panorama) {
      const wanted = (gaze.x += isIdle && !shot ? way * share * TURN_RATE * step : 0);
      if (limit(gaze).x !== wanted) way = -Math.sign(wanted);
    }
    const pose = mixed(leaning(eased, gaze), playing(played), MathUtils.smoothstep(share, 0, 1));
    if (panorama && shot && share === 1) { // the reader takes over from where the shot has got to
      const turn = new THREE.Euler().setFromQuaternion(pose.quaternion, "YXZ");
      gaze.set(turn.y, turn.x);
    }
    if (!isStale && shown === JSON.stringify(pose)) return;
    if (isStale) renderer.setDrawingBufferSize(innerWidth, innerHeight, Math.min(devicePixelRatio, 2));
    [shown, isStale] = [JSON.stringify(pose), false];
    place(camera, pose);
    renderer.render(scene, camera);
    [canvas.hidden, still.hidden] = [false, isCutOut];
    canvas.dataset.pose = shown;
  });
  canvas.addEventListener("webglcontextlost", () => ([canvas.hidden, still.hidden] = [true, false]));
  canvas.addEventListener("webglcontextrestored", () => (isStale = true));
  listen();
  await offerVR(renderer, rig);
}

function resize() {
  const [, y, , height] = fitted(frame);
  still.style.objectPosition = `50% ${50 + (50 * (frame[1] - y)) / (frame[3] - height || 1)}%`;
  isStale = true;
}

addEventListener("resize", resize);
resize();
show().catch(console.warn); // without WebGL, the still picture stays
