import { spawnSync } from 'node:child_process';
import { chownSync, copyFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BACKFILL, deskToBackUp, embeddedTablesOf, FILINGS, filesIn } from '../support/backups.ts';
import { MAIN, scratchFolder } from '../support/cli.ts';
import { follow } from '../support/manual.ts';

const NOBODY = { uid: 65534, gid: 65534 };
const canBeNobody = process.getuid() === 0 && spawnSync(process.execPath, [MAIN, '-V'], NOBODY).status === 0;
const RENAME_HOST = `import os from 'node:os'; import { syncBuiltinESMExports } from 'node:module';
  os.hostname = () => 'lost-laptop'; syncBuiltinESMExports();`;

test('a data folder, backed up as the manual says, restores whole on another host, path and user', async () => {
  const { folder, env, command, start, server, downloads } = await deskToBackUp('embedded');
  expect((await command(...BACKFILL)).code).toBe(0);
  expect((await command('promote', '1')).code).toBe(0);
  const tables = await embeddedTablesOf(env.TRIBUNAL_DATA_DIR);
  expect(tables['tribunal.answers']).toHaveLength(3 * FILINGS);
  const NODE_OPTIONS = `--import="data:text/javascript,${encodeURIComponent(RENAME_HOST)}"`;
  await follow('docs/backup.md', 'Back up the folder', { cwd: folder, env: { HOME: folder, NODE_OPTIONS } });
  rmSync(env.TRIBUNAL_DATA_DIR, { recursive: true });

  let restored: string;
  for (const user of canBeNobody ? [NOBODY, null] : [null]) {
    const home = scratchFolder();
    const archive = join(home, 'tribunal.tar.gz');
    copyFileSync(join(folder, 'tribunal.tar.gz'), archive);
    expect(statSync(archive).mode & 0o077).toBe(0);
    if (user) for (const path of [home, archive]) chownSync(path, user.uid, user.gid);
    const shown = await follow('docs/backup.md', 'Restore the folder', {
      ...user,
      cwd: home,
      env: { HOME: home },
    });
    expect(shown.stdout).toContain('kept');
    restored = join(home, 'restored');
    expect(await embeddedTablesOf(restored)).toEqual(tables);
  }

  const again = await start([...BACKFILL, '--out', 'again'], { TRIBUNAL_DATA_DIR: restored }).done;
  expect(again.code, again.stderr).toBe(0);
  expect(filesIn(folder, 'again')).toEqual(filesIn(folder, 'results/kept'));
  expect([server.callCount, downloads().length]).toEqual([3 * FILINGS, FILINGS]);
});
