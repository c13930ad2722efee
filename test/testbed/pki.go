package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// An authority signs the API server's certificate and one for each user.
// All share one key: they differ to tell users apart, not to keep secrets from each other.
type authority struct {
	key     *ecdsa.PrivateKey
	cert    *x509.Certificate
	keyPEM  []byte
	certPEM []byte
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "flotilla-sandbox"}, key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return &authority{key: key, cert: ca, keyPEM: keyPEM, certPEM: encodeCert(ca.Raw)}, err
}

func (a *authority) sign(subject pkix.Name) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     subject,
		NotBefore:   a.cert.NotBefore,
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.ParseIP(ServiceAddress)},
		DNSNames:    []string{"localhost", "kubernetes.default.svc"},
	}, a.cert, a.key.Public(), a.key)
	return encodeCert(der), err
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}

func (a *authority) writeServerFiles(dir string) error {
	server, err := a.sign(pkix.Name{CommonName: "kube-apiserver"})
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "ca.crt"), a.certPEM, 0o600),
		os.WriteFile(filepath.Join(dir, "server.crt"), server, 0o600),
		os.WriteFile(filepath.Join(dir, "server.key"), a.keyPEM, 0o600))
}

// KubeconfigFor writes a kubeconfig for a user and returns its path.
// Unless it is in the group Admins, the user has no rights until a role is bound to it.
func (c *Cluster) KubeconfigFor(user string, groups ...string) (string, error) {
	signed, err := c.ca.sign(pkix.Name{CommonName: user, Organization: groups})
	if err != nil {
		return "", err
	}
	config := clientcmdapi.NewConfig()
	config.Clusters["sandbox"] = &clientcmdapi.Cluster{Server: "https://" + c.address, CertificateAuthorityData: c.ca.certPEM}
	config.AuthInfos[user] = &clientcmdapi.AuthInfo{ClientCertificateData: signed, ClientKeyData: c.ca.keyPEM}
	config.Contexts["sandbox"] = &clientcmdapi.Context{Cluster: "sandbox", AuthInfo: user}
	config.CurrentContext = "sandbox"
	path := c.path(user + ".kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}
