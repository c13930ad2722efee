package shard

import (
	"github.com/go-logr/logr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// zapSink writes logr's lines to [Options.Logger]. zapr does the same, but would be a new entry in the go.mod of every
// program that uses this package.
type zapSink struct{ log *zap.SugaredLogger }

func (s *zapSink) Init(info logr.RuntimeInfo) {
	s.log = s.log.WithOptions(zap.AddCallerSkip(info.CallDepth + 1))
}

func (s *zapSink) Enabled(level int) bool { return s.log.Level().Enabled(zapcore.Level(-level)) }

func (s *zapSink) Info(level int, message string, values ...any) {
	s.log.Logw(zapcore.Level(-level), message, values...)
}

func (s *zapSink) Error(err error, message string, values ...any) {
	s.log.Errorw(message, append([]any{zap.Error(err)}, values...)...)
}

func (s *zapSink) WithValues(values ...any) logr.LogSink { return &zapSink{s.log.With(values...)} }

func (s *zapSink) WithName(name string) logr.LogSink { return &zapSink{s.log.Named(name)} }
