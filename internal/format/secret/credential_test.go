package secret

import (
	"strings"
	"testing"
)

// filled puts random-looking text in place of %, so that this file holds no whole key.
func filled(text string) string {
	return strings.NewReplacer("%", "Zq81xVb0Lm42Rt9wKd7Y", "^", "Q7RZ3MWK5TJD2XHN").Replace(text)
}

func TestCredentialsAreFound(t *testing.T) {
	for _, text := range []string{
		"ghp_%%", "TOKEN=${TOKEN:-ghp_%%}", `"AKIA^"`, "use sk-ant-api03-%%", "xoxb-2846193750-9173058246-%",
		"sk_live_%",
		"glpat-%", "AIza%%", "eyJ%.eyJ%.%%", "https://hooks.slack.com/services/T01/B02/%", "postgres://me:%@db/x",
		"aws_secret_access_key = %/%", `{"apiKey": "%"}`, "DB_PASSWORD='%'", "Authorization: Bearer %%",
		"api_key: 9f86d081884c7d659a2feaa0c55ad015",
		"-----BEGIN RSA PRIVATE KEY-----\r\n%%%%\r\n", `"key": "-----BEGIN PRIVATE KEY-----\n%%%%\n"`,
	} {
		found := Credentials("First line.\n" + filled(text))
		if len(found) != 1 || found[0].Line != 2 {
			t.Errorf("in %q found %v, want one on line 2", text, found)
		}
	}
}

func TestPlaceholdersAreNoCredentials(t *testing.T) {
	for _, text := range []string{
		"ghp_" + strings.Repeat("x", 36), "ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz",
		"AKIA" + "IOSFODNN7EXAMPLE",
		"aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
		"sk_test_" + "4eC39HqLyjWDarjtT1zdp7dc",
		"API_KEY=your-api-key-goes-here-1", "token: ${GITHUB_TOKEN_FOR_CI_2}", "api_key = loadKeyFromVault2(name)",
		"postgres://user:password@db/x", "Bearer eyJ%%...", "sk-learn-pipeline-for-text-classification-v2",
		"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b",
		"PublicKeyToken=b03f5f7f11d50a3a", "AIza%% # " + AllowMark,
	} {
		found := Credentials(filled(text))
		if len(found) > 0 {
			t.Errorf("in %q found %v", text, found)
		}
	}
}
