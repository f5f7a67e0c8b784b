package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxSecret is more than any password or key has.
const maxSecret = 64 << 10

// readSecret reads a credential, without the line end that a file or echo adds.
func readSecret(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxSecret+1))
	if len(text) > maxSecret {
		return "", model.TooLarge.Errorf("a credential may have %d KiB", maxSecret>>10)
	}
	return strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n"), err
}

// prompt asks for a credential on the terminal, without showing it.
func prompt(ctx context.Context, question string) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(stderr, "%s: ", question)
	defer fmt.Fprintln(stderr)
	var answer []byte
	read := make(chan error, 1)
	go func() {
		var err error
		answer, err = term.ReadPassword(terminal)
		read <- err
	}()
	select {
	case err := <-read:
		return string(answer), err
	case <-ctx.Done():
		_ = term.Restore(terminal, state) // The process is about to end.
		return "", ctx.Err()
	}
}

func readPassword(ctx context.Context, fromStdin bool) (password string, err error) {
	switch {
	case fromStdin:
		if password, err = readSecret(os.Stdin); err == nil && password == "" {
			err = model.Invalid.Errorf("standard input held no password")
		}
		return password, err
	case !isTerminal(os.Stdin):
		return "", model.Invalid.Errorf("there is no terminal to ask on; give the password with --password-stdin")
	}
	if password, err = prompt(ctx, "Password"); err != nil {
		return "", err
	}
	again, err := prompt(ctx, "The same again")
	if err == nil && again != password {
		err = model.Invalid.Errorf("the two passwords differ")
	}
	return password, err
}

// secretVariable is where the environment holds a host's credential.
func secretVariable(name string) string { return variable("secret-" + name) }

// gatherSecrets finds a host's credentials: in files (NAME=PATH, with - for
// standard input), else in the environment, else, if ask is set, at a prompt.
func gatherSecrets(ctx context.Context, settings []source.Setting, files []string, ask bool) (map[string]string, error) {
	paths, err := pairs("--secret-file", files)
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{}
	for name, path := range paths {
		if secrets[name], err = readSecretFile(path); err != nil {
			return nil, fmt.Errorf("the credential %s: %w", name, err)
		}
	}
	settings = slices.DeleteFunc(slices.Clone(settings), func(s source.Setting) bool { return !s.Secret || paths[s.Name] != "" })
	for _, s := range settings {
		if value := os.Getenv(secretVariable(s.Name)); value != "" {
			secrets[s.Name] = value
		}
	}
	// Someone who gave one credential is asked only for others that must be there.
	scripted := len(secrets) > 0
	for _, s := range settings {
		switch {
		case !ask || secrets[s.Name] != "":
		case isTerminal(os.Stdin) && !s.Multiline && !s.Unprompted && (s.Required || !scripted):
			answer, err := prompt(ctx, s.Name+map[bool]string{false: " (Enter for none)"}[s.Required])
			if err != nil {
				return nil, err
			}
			if answer != "" {
				secrets[s.Name] = answer
			}
		case s.Required:
			return nil, model.Invalid.Errorf("give %s with --secret-file %s=PATH, or in %s", s.Name, s.Name, secretVariable(s.Name))
		}
	}
	return secrets, nil
}

func readSecretFile(path string) (string, error) {
	if path == "-" {
		return readSecret(os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readSecret(file)
}

// pairs reads a flag's NAME=VALUE items.
func pairs(flag string, items []string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, "=")
		if !ok {
			return nil, model.Invalid.Errorf("%s needs a name, = and a value; `inseam host kinds` lists the names", flag)
		}
		values[name] = value
	}
	return values, nil
}
