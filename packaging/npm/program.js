'use strict'

const platformPackage = `git-loopengine-${process.platform}-${process.arch}`

// Returns the path of the real program, which an optional dependency holds.
module.exports = function findProgram() {
  try {
    return require.resolve(`${platformPackage}/bin/git-loopengine${process.platform === 'win32' ? '.exe' : ''}`)
  } catch {
    throw new Error(
      platformPackage in require('./package.json').optionalDependencies
        ? `the package ${platformPackage} is missing; install git-loopengine again on this machine, without --omit=optional`
        : `git-loopengine has no package for ${process.platform} on ${process.arch}; build it from source with \`make install\``,
    )
  }
}
