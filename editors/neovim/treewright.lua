-- Rule files and their server, for Neovim 0.11 and later. Copy this into the `plugin` folder of your configuration.

local item_words = vim.split(
  'pub use id extern tree enum record const param fn eager property pattern lowering early altering rule lint '
    .. 'inference context batch pipeline',
  ' '
)

--- Snort, udev and Firebase end their files in `.rules` too.
--- @param path string
--- @param buffer integer?
--- @return boolean
local function is_ours(path, buffer)
  local lines = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 200, false) or {}
  local start = vim.trim((table.concat(lines, '\n'):gsub('//[^\n]*', ''):gsub('/%*.-%*/', '')))
  local word = start:match('^[%l_]+')
  local is_theirs = start:find('^#') or start:find('^%u+[=!+{]') or vim.list_contains({ 'rules_version', 'service', 'alert' }, word)
  return (vim.list_contains(item_words, word) and start:find('^%l+[ \t]') ~= nil)
    or (not is_theirs and (vim.fs.basename(path) == 'pack.rules' or vim.fs.root(path, { 'Cargo.toml', 'pack.rules' }) ~= nil))
end

vim.filetype.add({
  pattern = {
    ['.*%.rules'] = function(path, buffer)
      return is_ours(path, buffer) and 'treewright' or nil
    end,
  },
})

-- A new file shows what it is only once it has text. Until then Neovim takes it for Snort's.
vim.api.nvim_create_autocmd('BufWritePost', {
  pattern = '*.rules',
  callback = function(event)
    if vim.bo[event.buf].filetype == 'hog' and is_ours(event.match, event.buf) then
      vim.bo[event.buf].filetype = 'treewright'
    end
  end,
})

vim.api.nvim_create_autocmd('FileType', {
  pattern = 'treewright',
  callback = function(event)
    local options = vim.bo[event.buf]
    options.commentstring, options.comments = '// %s', ':///,://'
    options.shiftwidth, options.expandtab = 4, true
  end,
})

vim.lsp.config('treewright', {
  cmd = { 'treewright', 'lsp' },
  filetypes = { 'treewright' },
  root_markers = { 'Cargo.lock', 'Cargo.toml', '.git' },
})
vim.lsp.enable('treewright')
