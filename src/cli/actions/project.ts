import { UserError } from '../../base/errors.js';
import { findConfigFile, loadProject, type Project } from '../../adapters/config/load.js';

/** For a command that cannot work without a configuration file. */
export async function loadConfiguredProject(file = findConfigFile()): Promise<Project> {
  if (!file) throw new UserError('there is no siskin.yaml here: give --config FILE');
  return loadProject({ file });
}
