package sandbox

import (
	"crypto/rand"
	"fmt"
)

// The users that kcp knows, besides the pools.
const (
	// Admin is kcp's administrator.
	Admin = "admin"
	// User is an ordinary user in TenantGroup.
	User = "user"
	// TenantGroup may use every Provider.
	TenantGroup = "tenants"
)

// The sizes of the pools. kcp reads its users once, as it starts.
const (
	TenantUsers = 200
	Strangers   = 10
)

// TenantUser names one of TenantUsers further members of TenantGroup.
func TenantUser(index int) string { return fmt.Sprintf("user-%d", index) }

// Stranger names one of Strangers users who are in no group.
func Stranger(index int) string { return fmt.Sprintf("stranger-%d", index) }

// tokenFile is the content of an API server's --token-auth-file.
type tokenFile struct {
	content []byte
	tokens  map[string]string
}

func (f *tokenFile) add(user, group string) {
	if f.tokens == nil {
		f.tokens = map[string]string{}
	}
	f.tokens[user] = rand.Text()
	f.content = fmt.Appendf(f.content, "%s,%s,%s", f.tokens[user], user, user)
	if group != "" {
		f.content = fmt.Appendf(f.content, ",%s", group)
	}
	f.content = append(f.content, '\n')
}

func kcpUsers() tokenFile {
	var users tokenFile
	// The admin that kcp makes for itself gets a new token at every start.
	users.add(Admin, "system:kcp:admin")
	users.add(User, TenantGroup)
	for i := range TenantUsers {
		users.add(TenantUser(i), TenantGroup)
	}
	for i := range Strangers {
		users.add(Stranger(i), "")
	}
	return users
}
