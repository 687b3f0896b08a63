Name: example-cni-embedded
Version: %{example_version}
Release: 1
Summary: Example of a package that carries its own hosthook
License: Apache-2.0
Conflicts: example-cni

# The binary is static and already stripped.
%global debug_package %{nil}
%global _build_id_links none

%description
Puts a CNI plugin on the node, and takes it back when the package is erased.

%install
install -D -t %{buildroot}/usr/lib/example-cni %{_sourcedir}/example-cni %{_sourcedir}/hosthook
install -m 644 -t %{buildroot}/usr/lib/example-cni %{_sourcedir}/recipe.yaml

%files
/usr/lib/example-cni

%post
/usr/lib/example-cni/hosthook hook rpm post --name example-cni --package %{name} \
  --recipe /usr/lib/example-cni/recipe.yaml -- "$@"

%postun
# The package's own files are gone by now, but hosthook kept a copy of itself.
hosthook=/var/lib/hosthook/hosthook
[ ! -x $hosthook ] || $hosthook hook rpm postun --name example-cni --package %{name} -- "$@"
