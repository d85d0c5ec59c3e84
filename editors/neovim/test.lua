-- Edits a pack as a user would. Run it from this folder with `nvim --clean -l test.lua`, and `treewright` on the path.

vim.cmd('filetype on')
dofile('treewright.lua')

local folder = vim.fn.tempname()
vim.fn.mkdir(folder, 'p')
local function write(name, lines)
  vim.fn.writefile(lines, vim.fs.joinpath(folder, name))
  return vim.fs.joinpath(folder, name)
end

local function await(what, condition)
  if not vim.wait(60000, condition, 20) then
    error(('%s never came:\n%s\n%s'):format(what, table.concat(vim.fn.getline(1, '$') --[[@as string[] ]], '\n'), vim.inspect(vim.diagnostic.get())))
  end
end

local function await_line(number, text)
  await(text, function()
    return vim.fn.getline(number) == text
  end)
end

local function await_diagnostic(text)
  local found
  await(text, function()
    found = vim.iter(vim.diagnostic.get(0)):find(function(one)
      return one.message:find(text, 1, true) ~= nil
    end)
    return found ~= nil
  end)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
end

local function act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

vim.cmd.edit(write('usb.rules', { 'ACTION=="add", MODE="0666"' }))
assert(vim.bo.filetype ~= 'treewright', 'a file of udev is left alone')

vim.cmd.edit(vim.fs.joinpath(folder, 'first.rules'))
assert(vim.bo.filetype ~= 'treewright', 'an empty file outside a project is left alone')
vim.fn.setline(1, 'pub tree First { Leaf }')
vim.cmd('silent write')
assert(vim.bo.filetype == 'treewright', 'a file is looked at again when it is saved')
vim.cmd('bwipeout')
os.remove(vim.fs.joinpath(folder, 'first.rules'))

local trees = write('trees.rules', { 'tree Expr { Num(value: Int), Neg(operand: Expr) }' })
vim.cmd.edit(write('pack.rules', {
  'use "trees.rules"',
  'rule fold {',
  '    /* 🌳 */ Neg(Nmu(number)) => Num(-number)',
  '    example "Neg(Num(1))"',
  '}',
}))
assert(vim.bo.filetype == 'treewright')

-- An error, and its mend.
await_diagnostic('unknown variant `Nmu`')
assert(vim.fn.expand('<cword>') == 'Nmu')
act('Change to `Num`')
await_line(3, '    /* 🌳 */ Neg(Num(number)) => Num(-number)')

-- A completion, in a rule that does not parse.
vim.fn.setline(3, '    /* 🌳 */ Neg(Num(number)) => Num(-n')
local buffer = vim.api.nvim_get_current_buf()
local client = assert(vim.lsp.get_clients({ bufnr = buffer })[1])
local position = { line = 2, character = vim.str_utfindex(vim.fn.getline(3), client.offset_encoding) }
local document = vim.lsp.util.make_text_document_params()
local response = assert(client:request_sync('textDocument/completion', { textDocument = document, position = position }, 60000, buffer))
local first = response.result.items[1]
assert(first.label == 'number' and first.detail == 'Int', vim.inspect(first))
vim.lsp.util.apply_text_edits({ first.textEdit }, buffer, client.offset_encoding)
vim.fn.setline(3, vim.fn.getline(3) .. ')')
await_line(3, '    /* 🌳 */ Neg(Num(number)) => Num(-number)')

-- An accepted example.
await_diagnostic('has an example with no expected result')
act('Accept this result')
await_line(4, '    example "Neg(Num(1))" => "Num(-1)"')

-- A rename, which reaches the example and a file that is not open.
vim.fn.cursor(3, 1)
vim.fn.search('Neg')
vim.lsp.buf.rename('Minus')
await_line(4, '    example "Minus(Num(1))" => "Num(-1)"')
vim.cmd('silent wall')
assert(vim.fn.readfile(trees)[1] == 'tree Expr { Num(value: Int), Minus(operand: Expr) }')
await('a clean pack', function()
  return #vim.diagnostic.get() == 0
end)
local tested = vim.system({ 'treewright', 'test', folder }):wait()
assert(tested.stdout == 'examples: 1 passed, 0 failed\n', vim.inspect(tested))

vim.cmd.edit(vim.fs.joinpath(folder, 'new.rules'))
assert(vim.bo.filetype == 'treewright', 'an empty file beside a `pack.rules` is ours')
print('Neovim went through an error, a completion, an accepted example and a rename.\n')
