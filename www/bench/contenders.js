// Who races whom, and how they are named and coloured in the results.

/** @import { Settings } from 'birnam' */
/** @typedef {{ id: string, label: string, color: string, settings?: Partial<Settings>, hosted?: 'hosted' | 'webgl' }} Entry With neither, three.js. */

const [GREEN, TEAL, GREY, ORANGE] = ['#2ea05a', '#2b9aa8', '#8b949e', '#e0823d'];

/** The first of a race is compared with each of the others. @type {{ title: string, meshesNear: boolean, entries: Entry[] }[]} */
export const RACES = [
  {
    title: 'Impostors only',
    meshesNear: false,
    entries: [
      { id: 'tuned', label: 'Birnam', color: GREEN, settings: {} },
      { id: 'plain', label: 'Plain instanced draw', color: GREY, settings: { pipeline: 'plain', antialias: false } },
      { id: 'webgl', label: 'Birnam in WebGL', color: TEAL, hosted: 'webgl' },
      { id: 'three', label: 'three.js', color: ORANGE },
    ],
  },
  {
    title: 'Meshes near',
    meshesNear: true,
    entries: [
      // Every setting is at its default, so Birnam antialiases its meshes and three.js does not.
      { id: 'tunedMeshes', label: 'Birnam', color: GREEN, settings: { representation: 'auto' } },
      { id: 'hosted', label: 'Birnam in three.js', color: TEAL, hosted: 'hosted' },
      { id: 'threeMeshes', label: 'three.js', color: ORANGE },
    ],
  },
];

/** In the order of the contact sheet's rows. */
export const ENTRIES = RACES.flatMap(({ title, entries }) =>
  entries.map((entry) => ({ ...entry, name: `${entry.label}, ${title.toLowerCase()}` })),
);
