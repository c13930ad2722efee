package health

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
)

// script is a compiled rule, or the reason why it cannot run.
type script struct {
	code *lua.FunctionProto
	err  error
}

func compile(name string, text []byte) *script {
	statements, err := parse.Parse(bytes.NewReader(text), name)
	if err != nil {
		return &script{err: err}
	}
	code, err := lua.Compile(statements, name)
	return &script{code: code, err: err}
}

func (s *script) run(obj map[string]any) Result {
	result, err := s.call(obj)
	if err != nil {
		return Unknown.because("health script: %v", err)
	}
	return result
}

// call uses a new state each time: scripts set globals, and one object must not colour the next.
func (s *script) call(obj map[string]any) (Result, error) {
	if s.err != nil {
		return Result{}, s.err
	}
	state, closeState := newSandbox()
	defer closeState()
	state.SetGlobal("obj", toLua(state, obj))
	state.Push(state.NewFunctionFromProto(s.code))
	if err := state.PCall(0, 1, nil); err != nil {
		if failure, ok := errors.AsType[*lua.ApiError](err); ok {
			failure.StackTrace = ""
		}
		return Result{}, err
	}
	switch returned := state.Get(-1).(type) {
	case *lua.LNilType:
		return Result{}, nil
	case *lua.LTable:
		result := Result{
			Status:  Status(lua.LVAsString(returned.RawGetString("status"))),
			Message: lua.LVAsString(returned.RawGetString("message")),
		}
		if key, _ := returned.Next(lua.LNil); key != lua.LNil && !slices.Contains(bestToWorst, result.Status) {
			return Result{}, fmt.Errorf("%q is not a health status", result.Status)
		}
		return result, nil
	default:
		return Result{}, fmt.Errorf("it returned a %s instead of a table", returned.Type())
	}
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		table := state.CreateTable(len(value), 0)
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.CreateTable(0, len(value))
		// pairs follows insertion order; a message that changed with it would cause a status write each time.
		for _, key := range slices.Sorted(maps.Keys(value)) {
			table.RawSetString(key, toLua(state, value[key]))
		}
		return table
	}
	return lua.LNil
}
