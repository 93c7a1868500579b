-- For nvim-dap. Set a logpoint with :lua require("dap").set_breakpoint(nil, nil, "total is {total}")
local dap = require("dap")

dap.adapters.lineprobe = { type = "executable", command = "sudo", args = { "-n", "lineprobe", "dap" } }
for _, language in ipairs({ "c", "cpp", "rust", "go" }) do
  dap.configurations[language] = dap.configurations[language] or {}
  table.insert(dap.configurations[language], {
    name = "lineprobe: attach",
    type = "lineprobe",
    request = "attach",
    pid = require("dap.utils").pick_process,
  })
end
