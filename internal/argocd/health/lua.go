package health

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"

	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
)

// Lua is the language of Argo CD's health rules.
func Lua() confine.Language { return luaLanguage().confined() }

func luaLanguage() language { return language{name: "lua", compile: compileLua} }

func compileLua(name, text string) (program, error) {
	statements, err := parse.Parse(strings.NewReader(text), name)
	if err != nil {
		return nil, err
	}
	code, err := lua.Compile(statements, name)
	return func(obj map[string]any, limit time.Duration) (verdict, error) { return callLua(code, obj, limit) }, err
}

// callLua uses a new state each time: scripts set globals, and one object must not colour the next.
func callLua(code *lua.FunctionProto, obj map[string]any, limit time.Duration) (verdict, error) {
	state, closeState := newSandbox(limit)
	defer closeState()
	state.SetGlobal("obj", toLua(state, obj))
	state.Push(state.NewFunctionFromProto(code))
	if err := state.PCall(0, 1, nil); err != nil {
		if failure, ok := errors.AsType[*lua.ApiError](err); ok {
			failure.StackTrace = ""
		}
		return verdict{}, err
	}
	switch returned := state.Get(-1).(type) {
	case *lua.LNilType:
		return verdict{}, nil
	case *lua.LTable:
		result := verdict{
			Status:  Status(lua.LVAsString(returned.RawGetString("status"))),
			Message: lua.LVAsString(returned.RawGetString("message")),
		}
		if key, _ := returned.Next(lua.LNil); key != lua.LNil && !slices.Contains(bestToWorst, result.Status) {
			return verdict{}, fmt.Errorf("%q is not a health status", result.Status)
		}
		return result, nil
	default:
		return verdict{}, fmt.Errorf("it returned a %s instead of a table", returned.Type())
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
