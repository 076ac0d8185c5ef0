// Takes Node's start-up out of every command, and lets man find the pages of a dev dependency.
// The package works without this script, so nothing here fails an install.
'use strict'

const fs = require('node:fs')
const path = require('node:path')

// A symbolic link, since the program looks for its two helpers beside its real self.
function linkProgram() {
  const shim = path.join(__dirname, 'bin', 'git-loopengine')
  fs.symlinkSync(path.relative(path.dirname(shim), require('./program.js')()), `${shim}.new`)
  fs.renameSync(`${shim}.new`, shim)
}

// npm links man pages only in a global install. man also looks in a folder man inside each folder of PATH.
function linkManPages() {
  const bin = path.join(__dirname, '..', '.bin')
  const link = path.join(bin, 'man')
  if (fs.existsSync(path.join(bin, 'git-loopengine')) && !fs.lstatSync(link, { throwIfNoEntry: false })) {
    fs.symlinkSync(path.relative(bin, path.join(__dirname, 'share', 'man')), link)
  }
}

// On Windows, and under pnpm and Yarn, the command is a script that hands the shim to Node.
if (process.platform !== 'win32' && process.env.npm_config_user_agent?.startsWith('npm/')) {
  for (const step of [linkProgram, linkManPages]) {
    try {
      step()
    } catch (error) {
      console.warn(`git-loopengine: ${error.message}`)
    }
  }
}
