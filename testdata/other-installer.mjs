// A stand-in for `npx loopengine add-ability` and `upgrade-ability`, for the agent support and
// packages that the tests' `ability` command wrote. It leaves what that installer leaves: flow-style
// rules without their conditions, namespaced tools that their rules do not name, hashes of merged
// text, and no new tool or changed asset after an upgrade.
//
//   other-installer.mjs add FOLDER [SPEC]
//   other-installer.mjs upgrade OLD-FOLDER NEW-FOLDER [SPEC]
//   other-installer.mjs remove NAME
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'

const at = (file) => path.join('agents/support', file)
const read = (file) => fs.readFileSync(file, 'utf8')
const hash = (text) => createHash('sha256').update(text).digest('hex')
const camel = (name) => name.replace(/_([a-z0-9])/g, (_, letter) => letter.toUpperCase())
const edit = (file, change) => fs.writeFileSync(at(file), change(read(at(file))))
const recordFile = at('.loopengine-abilities.json')
const record = fs.existsSync(recordFile) ? JSON.parse(read(recordFile)) : {}
const list = /export const tools: ToolDefinition\[\] = \[([^\]]*)\]/

function load(folder) {
  const { name, version } = JSON.parse(read(`${folder}/package.json`))
  const rules = [...read(`${folder}/rules.yml`).matchAll(/name: (.*)\n  scope: (.*)\n  tool: (.*)\n  decision: (.*)/g)]
  const prefix = name.replace(/[^a-z0-9]+/g, '_').replace(/^_/, '')
  return { ...JSON.parse(read(`${folder}/loopengine.ability.json`)), name, version, rules, prefix }
}

function editList(change) {
  edit('tools/index.ts', (index) => {
    if (!list.test(index)) throw new Error('tools/index.ts has an unknown shape')
    return index.replace(list, (_, entries) => {
      const names = change(entries.split(',').map((entry) => entry.trim()).filter(Boolean))
      return `export const tools: ToolDefinition[] = [${names.join(', ')}]`
    })
  })
}

function add(folder, spec = folder) {
  const ability = load(folder)
  const entry = { version: ability.version, spec, tools: [], skills: [], actauthRules: [], env: [], dependencies: [], contentHashes: {} }
  for (const file of ability.tools) {
    const plain = path.basename(file, '.ts')
    const name = fs.existsSync(at(file)) ? `${ability.prefix}__${plain}` : plain
    fs.copyFileSync(`${folder}/${file}`, at(`tools/${name}.ts`))
    const lines = name === plain
      ? `import { ${camel(name)} } from './${name}.js'\n`
      : `import { ${camel(plain)} as ${camel(name)}Source } from './${name}.js'\nconst ${camel(name)}: ToolDefinition = { ...${camel(name)}Source, name: '${name}' }\n`
    edit('tools/index.ts', (index) => index.replace(/^import .+\n(?![^]*^import )/m, (last) => last + lines))
    editList((names) => [...names, camel(name)])
    entry.tools.push(name)
    entry.contentHashes[`tools/${name}.ts`] = hash(read(`${folder}/${file}`))
  }
  for (const dir of ability.skills) {
    const id = fs.existsSync(at(dir)) ? `${ability.name}/${path.basename(dir)}` : path.basename(dir)
    fs.cpSync(`${folder}/${dir}`, at(`skills/${id}`), { recursive: true })
    entry.skills.push(id)
    entry.contentHashes[`skills/${id}/SKILL.md`] = hash(read(`${folder}/${dir}/SKILL.md`))
  }
  for (const [, plain, scope, tool, decision] of ability.rules) {
    const name = read(at('actauth.yml')).includes(`name: ${plain}`) ? `${ability.prefix}__${plain}` : plain
    edit('actauth.yml', (rules) => rules.replace(/\n {2}\]/, `,\n    { name: ${name}, scope: ${scope}, tool: ${tool}, decision: ${decision} }\n  ]`))
    entry.actauthRules.push(name)
  }
  record[ability.name] = entry
}

function upgrade(oldFolder, newFolder, spec = newFolder) {
  const ability = load(newFolder)
  const entry = Object.assign(record[ability.name], { version: ability.version, spec })
  for (const file of Object.keys(entry.contentHashes)) {
    if (!fs.existsSync(`${newFolder}/${file}`) || read(`${oldFolder}/${file}`) === read(`${newFolder}/${file}`)) continue
    if (spawnSync('git', ['merge-file', at(file), `${oldFolder}/${file}`, `${newFolder}/${file}`]).status === 0) {
      entry.contentHashes[file] = hash(read(at(file)))
    }
  }
}

function remove(name) {
  for (const tool of record[name].tools) {
    fs.rmSync(at(`tools/${tool}.ts`))
    edit('tools/index.ts', (index) => index
      .replace(new RegExp(`^import \\{ [^}]+ \\} from '\\./${tool}\\.js'\\n`, 'm'), '')
      .replace(new RegExp(`^const ${camel(tool)}: ToolDefinition = \\{ \\.\\.\\.${camel(tool)}Source, name: '${tool}' \\}\\n`, 'm'), ''))
    editList((names) => names.filter((entry) => entry !== camel(tool)))
  }
  for (const id of record[name].skills) fs.rmSync(at(`skills/${id}`), { recursive: true })
  for (const rule of record[name].actauthRules) {
    edit('actauth.yml', (rules) => rules.replace(new RegExp(`\\s*,\\s+\\{ name: ${rule},.*\\}`), ''))
  }
  delete record[name]
}

const [command, ...args] = process.argv.slice(2)
;({ add, upgrade, remove })[command](...args)
fs.writeFileSync(recordFile, JSON.stringify(record, null, 2) + '\n')
