package imagestream

import (
	"github.com/prometheus/client_golang/prometheus"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/metrics"
)

func countTags(each func(func(*isv1.ImageStream))) prometheus.Collector {
	return metrics.CountByStatus(metrics.ImageStreamTags, func(count func(string)) {
		each(func(stream *isv1.ImageStream) {
			for _, tag := range stream.Status.Tags {
				switch {
				case len(tag.Items) == 0:
					count("Missing")
				case len(tag.Conditions) > 0:
					count("Stale")
				default:
					count("Current")
				}
			}
		})
	})
}
