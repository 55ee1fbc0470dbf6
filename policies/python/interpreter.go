package python

import (
	"embed"
	"strings"
)

//go:embed host.py schedlab_*.py
var hostFiles embed.FS

// hostModuleNames is in the order in which the modules import one another. The last element is the main module.
var hostModuleNames = []string{"schedlab_connection", "schedlab_analysis", "schedlab_scheduler", "host"}

// moduleVariablePrefix begins the name of the environment variable that contains a module's source, so that no file is
// written, and the command line remains short.
const moduleVariablePrefix = "SCHEDLAB_MODULE_"

// hostPrelude loads the modules that its arguments name. It first removes the working directory from sys.path, so that
// a file there cannot replace a standard module.
const hostPrelude = `import sys
sys.path[:] = filter(None, sys.path)
if sys.version_info < (3, 9):
    sys.exit("Python 3.9 or later is required, not " + sys.version.split()[0])
import os, types
for name in sys.argv[1:-1]:
    sys.modules[name] = types.ModuleType(name)
    exec(os.environ.pop("` + moduleVariablePrefix + `" + name.upper()), vars(sys.modules[name]))
exec(os.environ.pop("` + moduleVariablePrefix + `" + sys.argv[-1].upper()))`

// newPythonProgram returns the program that runs source, the content of the file at path, in python3.
func newPythonProgram(path, source string) *program {
	// With a random hash seed, the order of a set of strings would differ between the clones of a run.
	environment := []string{"PYTHONHASHSEED=0"}
	for _, moduleName := range hostModuleNames {
		moduleSource, _ := hostFiles.ReadFile(moduleName + ".py") // The file is embedded.
		environment = append(environment, moduleVariablePrefix+strings.ToUpper(moduleName)+"="+string(moduleSource))
	}
	command := append([]string{"python3", "-c", hostPrelude}, hostModuleNames...)
	return &program{command: command, environment: environment, path: path, source: source}
}
