// A plugin for tsserver with one request: resolve every import again.
//
// tsserver 5.9 remembers that an import failed until its own watcher sees the file appear, and it
// ignores that event if the file is open by then. The public remedy, `reloadProjects`, parses every
// file anew. Bifrost falls back on it if this request fails.

/** @type {WeakSet<object>} */
const sessions = new WeakSet();

/** @type {import("typescript").server.PluginModuleFactory} */
module.exports = () => ({
  create({ session, project, languageService }) {
    if (session && !sessions.has(session)) {
      sessions.add(session);
      const service = project.projectService;
      session.addProtocolHandler("bifrost:resolveAgain", () => {
        [...service.configuredProjects.values(), ...service.inferredProjects].forEach(resolveAgain);
        return { response: true, responseRequired: true };
      });
    }
    return languageService;
  },
});

/** @param {any} project These members are not in TypeScript's declarations. */
function resolveAgain(project) {
  if (!project.getCurrentProgram()) return;
  project.getCachedDirectoryStructureHost()?.clearCache();
  project.resolutionCache.onChangesAffectModuleResolution();
  project.markAsDirty();
}
