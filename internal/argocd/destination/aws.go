package destination

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/oauth2"
	"k8s.io/client-go/transport"
)

// awsAuth signs in to an EKS cluster with the AWS identity of this process.
type awsAuth struct {
	ClusterName, RoleARN, Profile string
}

func (a *awsAuth) transport() transport.WrapperFunc {
	return transport.ResettableTokenSourceWrapTransport(transport.NewCachedTokenSource(a))
}

// Token returns what EKS takes as a bearer token: a presigned GetCallerIdentity call that names the cluster.
func (a *awsAuth) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(a.Profile))
	if err != nil {
		return nil, fmt.Errorf("awsAuthConfig: %w", err)
	}
	cfg.Region = cmp.Or(cfg.Region, "us-east-1")
	if a.RoleARN != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), a.RoleARN))
	}
	presigner := sts.NewPresignClient(sts.NewFromConfig(cfg, sts.WithAPIOptions(
		smithyhttp.SetHeaderValue("x-k8s-aws-id", a.ClusterName),
		smithyhttp.SetHeaderValue("X-Amz-Expires", "60"),
	)))
	call, err := presigner.PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, fmt.Errorf("awsAuthConfig: %w", err)
	}
	return &oauth2.Token{
		AccessToken: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(call.URL)),
		// EKS honours a signature for 15 minutes, whatever it says itself.
		Expiry: time.Now().Add(10 * time.Minute),
	}, nil
}
