//! Ruby: a constant is looked up in each enclosing module, across all files. That is what `require`
//! and Rails' autoloading both come to.

use super::{NameRules, namespaces};
use crate::link::resolve::{Resolution, Resolver, SymbolRef};

/// The rules of Ruby.
pub struct Ruby;

impl NameRules for Ruby {
    fn in_scope<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        scope: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        if resolver.index.symbol(scope).kind.is_callable() {
            return Resolution::default();
        }
        constant(resolver, scope, name)
    }

    fn in_class<'f>(
        &self,
        resolver: &Resolver<'_, 'f>,
        class: SymbolRef,
        name: &str,
    ) -> Resolution<'f> {
        match name {
            "new" | "class" => Resolution::of_symbols([class]),
            _ if name.starts_with(char::is_uppercase) => constant(resolver, class, name),
            _ => Resolution::default(),
        }
    }

    fn has_implicit_receiver(&self) -> bool {
        true
    }
}

/// One of a program that this is not known to load is not the one that is meant.
fn constant<'f>(resolver: &Resolver<'_, 'f>, scope: SymbolRef, name: &str) -> Resolution<'f> {
    let namespace = resolver.index.file(scope.file).qualified_name(scope.id);
    let found = namespaces::inside(resolver, &namespace, name, scope);
    if found.is_guess {
        Resolution::default()
    } else {
        found
    }
}

#[cfg(test)]
mod tests {
    use crate::link::resolve::testing::assert_resolves;

    #[test]
    fn nesting_mixins_and_instances() {
        assert_resolves(
            r#"
=== app/services/families/invite.rb
class Families::Invite
  include Audited
  def call; end
end
=== app/services/invite.rb
class Invite
  def call; end
end
=== app/concerns/audited.rb
module Audited
  def audit; end
end
=== app/services/families/accept.rb
module Families
  class Accept
    def initialize
      @invite = Invite.new
    end

    def call
      @invite.call # => app/services/families/invite.rb call
      @invite.audit # => app/concerns/audited.rb audit
      ::Invite.new.call # => app/services/invite.rb call
      check(1) # => app/services/families/accept.rb check
    end

    def check(count); end
  end
end
"#,
        );
    }
}
