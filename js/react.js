// `birnam/react`: components for react-three-fiber, on either renderer.

export * from './hosts/react/components.js';
