Name: example-cni
Version: %{example_version}
Release: 1
Summary: Example of a package whose scriptlets call the installed hosthook
License: Apache-2.0
BuildArch: noarch
Requires(post): hosthook
Requires(preun): hosthook

%description
Puts a CNI plugin on the node, and takes it back when the package is erased.

%install
install -D -t %{buildroot}/usr/lib/example-cni %{_sourcedir}/example-cni
install -m 644 -t %{buildroot}/usr/lib/example-cni %{_sourcedir}/recipe.yaml

%files
/usr/lib/example-cni

%post
/usr/bin/hosthook hook rpm post --name example-cni --package %{name} \
  --recipe /usr/lib/example-cni/recipe.yaml -- "$@"

%preun
hosthook=/usr/bin/hosthook
[ ! -x $hosthook ] || $hosthook hook rpm preun --name example-cni --package %{name} -- "$@"

%postun
# hosthook keeps a copy of itself for as long as there is anything to remove.
hosthook=/var/lib/hosthook/hosthook
[ ! -x $hosthook ] || $hosthook hook rpm postun --name example-cni --package %{name} -- "$@"
