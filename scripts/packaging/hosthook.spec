# Wraps what scripts/package has already put in the build root.
Name: hosthook
Version: %{our_version}
Release: 1
Summary: %{our_summary}
License: Apache-2.0
AutoReqProv: no

%global _buildhost localhost
%global _build_id_links none
%global use_source_date_epoch_as_buildtime 1

%description
%{our_description}

%files
/usr/bin/hosthook
/usr/bin/kubectl-hosthook
/usr/share/hosthook
/usr/share/bash-completion/completions/hosthook
/usr/share/fish/vendor_completions.d/hosthook.fish
/usr/share/zsh/site-functions/_hosthook
/usr/share/man/man1/*
%dir /usr/share/doc/hosthook
%doc /usr/share/doc/hosthook/README.md
%doc /usr/share/doc/hosthook/docs
%license /usr/share/doc/hosthook/LICENSE
%license /usr/share/doc/hosthook/NOTICES
