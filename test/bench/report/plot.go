package main

import (
	"bytes"
	"html/template"
	"slices"
	"strings"
)

// Each panel is a title above one bar for each run. They stand two abreast.
const (
	mostPanels            = 4
	panelWidth, rowHeight = 420, 20
	longestBar            = 190
)

const drawing = `<svg xmlns="http://www.w3.org/2000/svg" width="{{.Width}}" height="{{.Height}}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
{{- range .Panels}}
<g transform="translate({{.X}} {{.Y}})">
<text x="10" y="22" font-weight="bold">{{.Title}}</text>
{{- range .Bars}}
<g transform="translate(165 {{.Y}})">
<text x="-6" y="12" text-anchor="end">{{.Label}}</text>
<rect width="{{.Length}}" height="15" fill="{{if .Ours}}#1f6fb2{{else}}#9aa3ab{{end}}"/>
<text x="{{.Length}}" dx="5" y="12">{{.Value}}</text>
</g>
{{- end}}
</g>
{{- end}}
</svg>
`

type panel struct {
	X, Y  int
	Title string
	Bars  []bar
}

type bar struct {
	Y, Length    int
	Label, Value string
	Ours         bool
}

// plotted returns the figures that say most about the load. A figure is drawn only if every run has it.
func (l load) plotted() []string {
	names := slices.DeleteFunc([]string{
		"Rollouts a second", "Webhook to applied, s", "Cold start, s", "p99 to first write steady, ms",
		"Busiest replica's CPU, s", "Busiest replica's watch traffic, MiB", "Busiest replica's heap above idle, MiB",
		"Busiest replica's peak memory, MiB", "Busiest replica's heap, MiB",
		"Time, s", "CPU, s", "Peak memory, MiB", "Writes per object", "Peak memory without code, MiB",
	}, func(name string) bool {
		for _, run := range l.runs {
			if _, ok := run.Value(name); !ok {
				return true
			}
		}
		return false
	})
	return names[:min(len(names), mostPanels)]
}

func (l load) plot() ([]byte, error) {
	var panels []panel
	panelHeight := rowHeight * (len(l.runs) + 2)
	for i, name := range l.plotted() {
		panels = append(panels, panel{X: i % 2 * panelWidth, Y: i / 2 * panelHeight, Title: name, Bars: l.bars(name)})
	}
	var svg bytes.Buffer
	err := template.Must(template.New("").Parse(drawing)).Execute(&svg, struct {
		Width, Height int
		Panels        []panel
	}{2 * panelWidth, (len(panels) + 1) / 2 * panelHeight, panels})
	return svg.Bytes(), err
}

func (l load) bars(name string) (bars []bar) {
	var largest float64
	for _, run := range l.runs {
		value, _ := run.Value(name)
		largest = max(largest, value)
	}
	for i, run := range l.runs {
		value, _ := run.Value(name)
		b := bar{Y: 32 + i*rowHeight, Length: 1, Label: title(run), Value: number(value), Ours: strings.HasPrefix(run.Subject, "Flotilla")}
		if value > 0 {
			b.Length = max(1, int(value/largest*longestBar))
		}
		bars = append(bars, b)
	}
	return bars
}
