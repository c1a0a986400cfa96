from combiner_check.frontends.cli import main

raise SystemExit(main())
