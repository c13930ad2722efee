package shard

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"
	"k8s.io/client-go/rest"
)

func TestTheFleetLogsToZapAtItsLevel(t *testing.T) {
	all := []string{
		"debug part log_test.go detail map[kind:Pod]",
		"info part log_test.go action map[count:2 kind:Pod]",
		"error part log_test.go warning map[kind:Pod]",
		"error part log_test.go failure map[error:refused kind:Pod name:web]",
	}
	for level, want := range map[zapcore.Level][]string{zap.DebugLevel: all, zap.InfoLevel: all[1:], zap.WarnLevel: all[2:], zap.FatalLevel: nil} {
		core, logs := observer.New(level)
		fleet, err := New(&rest.Config{Host: "https://127.0.0.1:1"}, Options{Namespace: "a", Fleet: "b", Name: "c", Logger: zap.New(core, zap.AddCaller())})
		if err != nil {
			t.Fatal(err)
		}
		log := fleet.Logger().WithName("part").WithValues("kind", "Pod")
		log.V(1).Info("detail")
		log.Info("action", "count", 2)
		log.Error(nil, "warning")
		log.Error(errors.New("refused"), "failure", "name", "web")
		var got []string
		for _, line := range logs.All() {
			got = append(got, fmt.Sprint(line.Level, " ", line.LoggerName, " ", path.Base(line.Caller.File), " ", line.Message, " ", line.ContextMap()))
		}
		if !slices.Equal(got, want) {
			t.Errorf("at %s: got %q, want %q", level, got, want)
		}
	}
}
