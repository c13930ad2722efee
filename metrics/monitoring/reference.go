package monitoring

import (
	"fmt"
	"strings"

	"github.com/flotilla-dev/flotilla/metrics"
)

// Reference returns a Markdown table of the series of each subject.
func Reference() string {
	var page strings.Builder
	for _, group := range metrics.Groups() {
		fmt.Fprintf(&page, "\n### %s\n\n| Series | Type | Labels | Meaning |\n|---|---|---|---|\n", group.Title)
		for _, d := range group.Definitions {
			var labels []string
			for _, label := range d.Labels {
				labels = append(labels, "`"+label+"`")
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", d.Name, d.Type, strings.Join(labels, ", "), d.Help)
		}
	}
	return page.String()
}
