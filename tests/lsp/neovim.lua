-- Edits main.fbs as a user would, saves all files, and prints what it saw as JSON.
local PATIENCE = 120000
local seen = {}

local function wait_until(what, condition)
  assert(vim.wait(PATIENCE, condition, 10), "waited in vain for " .. what)
end

local function move_to(word)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(word) > 0)
end

local function edit()
  vim.cmd.edit("main.fbs")
  local main = vim.api.nvim_get_current_buf()
  local function text()
    return table.concat(vim.api.nvim_buf_get_lines(main, 0, -1, true), "\n")
  end

  wait_until("a diagnostic", function() return #vim.diagnostic.get(main) > 0 end)
  local fault = vim.diagnostic.get(main)[1]
  seen.message = fault.message
  seen.marked = vim.api.nvim_buf_get_text(main, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1]

  move_to("Itme")
  vim.lsp.buf.code_action({ apply = true })
  wait_until("the fix", function() return #vim.diagnostic.get(main) == 0 end)

  move_to(":\\zsItem")
  vim.lsp.buf.definition()
  wait_until("the jump", function() return vim.api.nvim_get_current_buf() ~= main end)
  seen.jump = { vim.fn.expand("%:t"), vim.fn.line("."), vim.fn.expand("<cword>") }

  vim.lsp.buf.rename("Thing")
  wait_until("the rename", function() return text():find("Thing") ~= nil end)

  vim.api.nvim_set_current_buf(main)
  vim.lsp.buf.format({ timeout_ms = PATIENCE })
  vim.cmd.wall()
end

local ok, problem = pcall(edit)
seen.problem = not ok and problem or nil
io.stdout:write(vim.json.encode(seen))
vim.cmd("qall!")
