package metrics

const (
	DeploymentConfigs Series = "flotilla_deploymentconfigs"
	ImageStreamTags   Series = "flotilla_imagestream_tags"
)

func deploymentConfigs() []Definition {
	return []Definition{
		gauge(DeploymentConfigs, "This replica's DeploymentConfigs, by the state of their latest rollout.", "status"),
		gauge(ImageStreamTags, "The tags of this replica's ImageStreams, by the outcome of their last import.", "status"),
	}
}
