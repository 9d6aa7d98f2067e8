/** `npm run demo`: the real pi with this package, a generated session and a scripted model, all in a scratch folder. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { startDemo } from "./stage.ts";

const { world, args } = await startDemo();
const [node, ...argv] = world.command(args);
const { TERM, COLORTERM, TERM_PROGRAM, TMUX } = process.env;
const env = { ...world.env, TERM, COLORTERM, TERM_PROGRAM, TMUX };
await once(spawn(node, argv, { cwd: world.project, env, stdio: "inherit" }), "exit");
await world.close();
