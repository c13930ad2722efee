package main

import (
	"io"
	"log"
	"strings"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/sirupsen/logrus"

	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/internal/notify/engine"
)

// notificationEngine links the notification services. Their libraries have process-wide loggers, which would print URLs with
// their Secrets.
func notificationEngine(fleetLog logr.Logger) notify.Engine {
	parser := &engine.Parser{}
	logrus.SetOutput(maskedLog{fleetLog.WithName("notifications"), parser})
	logrus.SetLevel(logrus.WarnLevel)
	if logger, ok := retryablehttp.NewClient().Logger.(*log.Logger); ok {
		logger.SetOutput(io.Discard)
	}
	return parser.Parse
}

type maskedLog struct {
	log    logr.Logger
	parser *engine.Parser
}

func (m maskedLog) Write(line []byte) (int, error) {
	m.log.Error(nil, m.parser.Mask(strings.TrimSpace(string(line))))
	return len(line), nil
}
