name: ledger
command: node
args:
  - node_modules/@modelcontextprotocol/server-filesystem/dist/index.js
  - ${LEDGER_DIR}
tools: [list_allowed_directories, list_directory, read_text_file, write_file]
scopes:
  list_allowed_directories: ledger:read
  list_directory: ledger:read
  read_text_file: ledger:read
  write_file: ledger:write
