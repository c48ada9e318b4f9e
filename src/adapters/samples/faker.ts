// The build replaces this module with a bundle of what it exports, which is far smaller than the package.
export type { Faker } from '@faker-js/faker';
export { faker } from '@faker-js/faker/locale/en';
