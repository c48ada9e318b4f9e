// tap loads its own hooks into every process that a test starts, whatever environment the test gives it. They catch
// signals that Node would ignore or die of, so a program under test would not behave as it does for a user.
import processOnSpawn from 'process-on-spawn';

processOnSpawn.removeAllListeners();
delete process.env.NODE_OPTIONS;
