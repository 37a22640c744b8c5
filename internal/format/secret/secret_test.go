package secret

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	const s = "Zq81xVb0Lm42Rt9wKd7Y" // in place of %
	t.Setenv("DEPLOY_TOKEN", "held-"+strings.ToLower(s))
	for _, text := range []string{
		"ghp_%",
		"use sk-proj-%",
		"xoxb-%",
		"eyJ%.%.%",
		"-----BEGIN RSA PRIVATE KEY-----\n%\n%",
		"postgres://me:%@db/x",
		"https://me:p@%@host/",
		"curl -H 'Authorization: Basic %' x",
		"Bearer %",
		"export AWS_SECRET_ACCESS_KEY=%",
		`{"api_key": "% %"}`,
		"password: '%'",
		"DB_PASS=%",
		"--token %",
		"--password=%",
		"the password is %",
		"curl -u me:% x",
		"mysql -u root -p% db",
		"https://x/?a=1&sig=%",
		"PGPASSWORD=% psql",
		`curl -d "{\"password\": \"%\"}"`,
		"aws configure set aws_secret_access_key %",
		"npm config set //r/:_authToken %",
		"WITH PASSWORD '%'",
		"docker login -u bob -p %",
		"redis-cli -a %",
		"curl \\\n -u bob:%",
		"https://%@host/",
		"<password>%</password>",
		"name: DB_PASSWORD\n value: %",
		"password: a b %",
		"Cookie: a=1; b=%",
		"echo held-" + strings.ToLower(s),
	} {
		text = strings.ReplaceAll(text, "%", s)
		got := Mask(text)
		leaked := strings.Contains(strings.ToLower(got), strings.ToLower(s))
		if leaked || !strings.Contains(got, Masked) {
			t.Errorf("%q became %q", text, got)
		}
	}

	for _, text := range []string{
		"git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
		"curl -H 'Authorization: Bearer $TOKEN' https://x:8443/a@b",
		"PASSWORD=${DB_PASSWORD}",
		"mkdir -p task-runner-with-a-very-long-name",
		"count the tokens in it",
		"ssh git@example.org",
		"--max_tokens=100 --tokenizer=gpt2",
	} {
		if got := Mask(text); got != text || Count(text) > 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}
