package run

import (
	"fmt"
	"io"

	"github.com/go-logr/zapr"
	redislog "github.com/redis/go-redis/v9/logging"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
)

type logging struct{ level, format string }

func (l *logging) addFlags(fs *pflag.FlagSet) {
	fs.StringVar(&l.level, "log-level", "info", "debug, info, warn or error")
	fs.StringVar(&l.format, "log-format", "text", "text or json")
}

// start returns the logger, and routes the Kubernetes libraries' logs into it. It does not sample, so no action's line is lost.
// logr has no level for warnings: they are logged as errors.
func (l logging) start(out io.Writer) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(l.level)
	if err != nil {
		return nil, fmt.Errorf("--log-level %q: choose debug, info, warn or error", l.level)
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime, config.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	var encoder zapcore.Encoder
	switch l.format {
	case "text":
		encoder = zapcore.NewConsoleEncoder(config)
	case "json":
		encoder = zapcore.NewJSONEncoder(config)
	default:
		return nil, fmt.Errorf("--log-format %q: choose text or json", l.format)
	}
	log := zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level))
	klog.SetLoggerWithOptions(zapr.NewLogger(log), klog.ContextualLogger(true))
	runtimelog.SetLogger(zapr.NewLogger(log))
	redislog.Disable() // It would print each failed connection, outside this log.
	return log, nil
}
