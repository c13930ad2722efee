package health

import (
	"context"
	"fmt"
	"time"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// A script's limits. Steps and bytes end a runaway alike on any machine; the time is for slow library calls.
const (
	maxSteps       = 1_000_000
	maxStringBytes = 16 << 20
	maxTime        = time.Second
	smallString    = 256 // these are bounded by maxSteps
)

// newSandbox returns a Lua state that can reach no file, process, environment variable or other code.
func newSandbox(limit time.Duration) (state *lua.LState, closeState func()) {
	state = lua.NewState(lua.Options{SkipOpenLibs: true, CallStackSize: 128, RegistrySize: 256, RegistryMaxSize: 1 << 16})
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenTable, lua.OpenString, lua.OpenMath, lua.OpenOs} {
		state.Push(state.NewFunction(open))
		state.Call(0, 0)
	}
	for _, name := range []string{"dofile", "loadfile", "load", "loadstring", "module", "collectgarbage", "newproxy", "_printregs"} {
		state.SetGlobal(name, lua.LNil)
	}
	clock := state.NewTable()
	for _, name := range []string{"time", "date", "difftime"} {
		clock.RawSetString(name, state.GetField(state.GetGlobal("os"), name))
	}
	state.SetGlobal("os", clock)
	state.Register("print", func(*lua.LState) int { return 0 })
	state.Register("require", require)
	limitResult(state, "string", "rep", func() int { return len(state.CheckString(1)) * min(state.CheckInt(2), maxStringBytes+1) })
	limitResult(state, "table", "concat", func() (size int) {
		separator := len(state.OptString(2, ""))
		state.CheckTable(1).ForEach(func(_, item lua.LValue) { size += len(lua.LVAsString(item)) + separator })
		return size
	})

	ctx, cancel := context.WithCancelCause(context.Background())
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("it ran for more than %v", limit)) })
	state.SetContext(&meter{Context: ctx, cancel: cancel, state: state, counted: map[*byte]bool{}})
	return state, func() {
		timer.Stop()
		state.Close()
	}
}

func require(state *lua.LState) int {
	switch name := state.CheckString(1); name {
	case "os", "string", "table", "math":
		state.Push(state.GetGlobal(name))
	default:
		state.RaiseError("module %q is not available", name)
	}
	return 1
}

// limitResult guards a library function that could allocate without bound in a single step.
func limitResult(state *lua.LState, library, name string, size func() int) {
	function := state.GetField(state.GetGlobal(library), name).(*lua.LFunction)
	call := function.GFunction
	function.GFunction = func(state *lua.LState) int {
		if size() > maxStringBytes {
			state.RaiseError("%s.%s would build more than %d MiB of strings", library, name, maxStringBytes>>20)
		}
		return call(state)
	}
}

// meter counts a script's steps and strings. The interpreter has no hooks, but asks its context before each step.
type meter struct {
	context.Context
	cancel       context.CancelCauseFunc
	state        *lua.LState
	steps, bytes int
	counted      map[*byte]bool
}

func (m *meter) Done() <-chan struct{} {
	if m.steps++; m.steps > maxSteps {
		m.cancel(fmt.Errorf("it took more than %d steps", maxSteps))
	}
	held := 0
	for i := m.state.GetTop(); i > 0; i-- {
		if text, ok := m.state.Get(i).(lua.LString); ok && len(text) > smallString {
			m.count(string(text))
			held += len(text)
		}
	}
	// One step can join all that the registers hold, where a string may stand hundreds of times.
	if held > 4*maxStringBytes {
		m.cancel(fmt.Errorf("it would build more than %d MiB of strings", maxStringBytes>>20))
	}
	return m.Context.Done()
}

func (m *meter) count(text string) {
	if identity := unsafe.StringData(text); !m.counted[identity] { //nolint:gosec // only compared, never read
		m.counted[identity] = true
		if m.bytes += len(text); m.bytes > maxStringBytes {
			m.cancel(fmt.Errorf("it built more than %d MiB of strings", maxStringBytes>>20))
		}
	}
}

func (m *meter) Err() error { return context.Cause(m.Context) }
