package main

import (
	"github.com/flotilla-dev/flotilla/internal/cli/run"
)

func controllers() []run.Controller {
	return []run.Controller{}
}
