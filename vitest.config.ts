import { defineConfig } from "vitest/config";

// Most tests start the real pi, and spend their time waiting for it.
export default defineConfig({ test: { testTimeout: 90_000, maxWorkers: 3 } });
