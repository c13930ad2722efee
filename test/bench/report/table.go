package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flotilla-dev/flotilla/test/bench/internal/results"
)

const requestPrefix = "Requests: "

// table has a column for each run. The many rows of requests are folded away.
func (l load) table() string {
	var figures, requests []string
	for _, name := range l.names() {
		if strings.HasPrefix(name, requestPrefix) {
			requests = append(requests, name)
		} else {
			figures = append(figures, name)
		}
	}
	if len(requests) == 0 {
		return l.rows(figures, "")
	}
	slices.Sort(requests)
	return l.rows(figures, "") + "\n<details><summary>Requests by verb</summary>\n\n" + l.rows(requests, "0") + "\n</details>\n"
}

func (l load) names() (names []string) {
	for _, run := range l.runs {
		for _, figure := range run.Figures {
			if !slices.Contains(names, figure.Name) {
				names = append(names, figure.Name)
			}
		}
	}
	return names
}

func (l load) rows(names []string, missing string) string {
	var text strings.Builder
	text.WriteString("| |")
	for _, run := range l.runs {
		fmt.Fprintf(&text, " %s |", title(run))
	}
	text.WriteString("\n|---|" + strings.Repeat("--:|", len(l.runs)))
	for _, name := range names {
		fmt.Fprintf(&text, "\n| %s |", strings.TrimPrefix(name, requestPrefix))
		for _, run := range l.runs {
			cell := missing
			if value, ok := run.Value(name); ok {
				cell = number(value)
			}
			fmt.Fprintf(&text, " %s |", cell)
		}
	}
	return text.String() + "\n"
}

func title(run results.Run) string {
	return fmt.Sprintf("%s (%s)", run.Subject, number(float64(run.Size)))
}

// number keeps three digits of a small value, and groups the thousands of a large one.
func number(value float64) string {
	if value < 100 {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	text := strconv.Itoa(int(math.Round(value)))
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
