/** What `growTree` grows. */
export const SPECIES = 'pine spruce fir larch oak beech birch maple aspen bush fern grass rock log'.split(' ');
